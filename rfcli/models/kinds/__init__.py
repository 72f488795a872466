"""How each kind of model is fitted. `models/kind.py` lists them."""
