"""`python -m nilm_tf` is the `nilm-tf` command."""

from nilm_tf.cli.app import main

if __name__ == "__main__":
    main()
