"""Real links: sockets and serial ports. The only part of the bridge that reads a clock."""
