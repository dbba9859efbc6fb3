"""The public functions that decide where results go: `into`, plans and in-place arithmetic."""
