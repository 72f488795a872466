"""What a fitted model relies on: importance, verdicts, dependence and SHAP values."""
