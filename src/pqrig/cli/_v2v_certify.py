"""`pqrig v2v certify`."""

import click


@click.command("certify")
@click.argument("public_key", metavar="NAME.pub")
@click.option("--ca", required=True, metavar="CA.key", help="The authority's ECDSA-P256 key.")
@click.option("--days", type=float, default=365, show_default=True, help="How long it is valid.")
def command(public_key: str, ca: str, days: float) -> None:
    """Give an ECDSA-P256 key an IEEE 1609.2 certificate, for the baseline and for hybrid mode.

    Post-quantum keys are certified by `pqrig ca issue --role vehicle`.
    """
    from pqrig.identities import files
    from pqrig.v2v.credentials import OER, certify

    path = certify(public_key, ca=ca, days=days)
    click.echo(f"Give {path} to its owner, to keep beside the private key.")
    click.echo(f"Give {files.beside(ca, OER)} to all who should trust it.")
