"""One function per figure: `painter(sheet, plot)` draws the plot's tables on the sheet."""
