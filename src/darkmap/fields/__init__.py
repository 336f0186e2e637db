"""Arrays to arrays. Nothing here touches a file."""
