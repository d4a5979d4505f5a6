"""A day's orders and drones in, a validated plan out. No sockets and no database."""
