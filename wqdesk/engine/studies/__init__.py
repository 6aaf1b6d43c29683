"""The analyst's studies: choosing inputs, tuning, comparing, diagnosing, transferring."""
