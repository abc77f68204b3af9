from spoofgauge.cli import main

main()
