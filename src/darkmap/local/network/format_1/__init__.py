"""What a model of stored format 1 needs to give its maps. Nothing here is used to train."""
