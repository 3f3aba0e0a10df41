"""Turn the task lists of other planning tools into a draft plan."""
