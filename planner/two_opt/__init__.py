"""The learned 2-opt policy, which improves routes one exchange of two legs at a time."""
