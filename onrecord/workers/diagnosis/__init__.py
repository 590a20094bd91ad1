"""What `onrecord doctor` checks. Nothing here changes a deployment unless asked to fix it."""
