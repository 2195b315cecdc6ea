"""Each strategy's choices, the verdicts and the advice, with their sentences."""
