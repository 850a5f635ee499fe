from ssctv_cli.commands.main import main

main(prog_name="ssctv")
