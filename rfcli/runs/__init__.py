"""Run folders: writing them safely, reading them and finding them again."""
