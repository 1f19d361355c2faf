"""How an article will be read, from its text: sections 6 and 7 of Grinberg (WWW 2018)."""
