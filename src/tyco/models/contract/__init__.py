"""What every model shares: ids, fallbacks, filters, top-N, updates and saving."""
