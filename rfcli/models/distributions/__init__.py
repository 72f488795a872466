"""What a forest's weights say of a row beyond its score. A `Task` names its module here."""
