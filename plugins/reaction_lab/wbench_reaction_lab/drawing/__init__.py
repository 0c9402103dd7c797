"""Pictures of a campaign, for people."""
