"""What is safe: the margins, the one definition of "can stop", the guard and admission."""
