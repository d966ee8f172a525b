"""Other tools' and public data sets' files as gold cases."""
