"""Training one model on one trial's rows. Start at plain_loop.py; the two engines are its fast forms."""
