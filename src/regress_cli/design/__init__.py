"""From columns to terms: roles, formulas, and the Blueprint that replays them."""
