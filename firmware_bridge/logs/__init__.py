"""Read what an aircraft drew and how it moved from autopilot and ground-station logs."""
