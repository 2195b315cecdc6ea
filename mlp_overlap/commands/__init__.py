"""What each command does. They wire together the layers below."""
