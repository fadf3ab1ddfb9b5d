"""The report: the rules that judge a reproduction, and the page, figures and docs that show the verdicts."""
