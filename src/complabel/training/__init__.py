"""Training one model on one trial's rows. Start at plain_loop.py; the other engines are its fast forms."""
