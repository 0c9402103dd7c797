"""The community's files: saves, the language in them, and the leaderboard's index."""
