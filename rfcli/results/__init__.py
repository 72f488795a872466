"""What the tables of a run allow one to say: verdicts, findings and their wording."""
