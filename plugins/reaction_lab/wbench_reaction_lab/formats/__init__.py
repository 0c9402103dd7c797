"""Campaign files, and users' tables of yields."""
