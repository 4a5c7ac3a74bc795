"""Names, wordings and sentences, matched against one knowledge source."""
