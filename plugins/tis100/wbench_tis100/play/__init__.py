"""What an agent meets: the session with its tools, text views and the manual."""
