"""The CPU's loops over time, which compute no padding, and the random masks of training."""
