"""The names in a model's folder, for readers that do not load the network."""

CARD, WEIGHTS = "card.json", "model.keras"
