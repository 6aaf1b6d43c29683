"""The day's answer, alerts and tasks in words, and the daily report that is made from them."""
