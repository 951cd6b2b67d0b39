"""`python -m tyco`."""

from tyco.cli import main

if __name__ == "__main__":
    main()
