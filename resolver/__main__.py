from resolver.cli.main import main

main()
