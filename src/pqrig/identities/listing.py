"""Says what key files hold."""

from pqrig.identities import files
from pqrig.identities.files import PublicKeyFile
from pqrig.paths import StrPath
from pqrig.protocols.certificates import Certificate, RevocationList
from pqrig.protocols.identity import Identity, digest_of, fingerprint
from pqrig.protocols.trust import utc

Row = dict[str, str | int]


def describe_keys(*paths: StrPath) -> list[Row]:
    """One dict for each key, certificate and revocation list in these files, without secrets.

    A certificate is shown as it reads: only a handshake checks it against an authority.
    """
    return [
        {"file": str(path), "kind": files.KINDS[type(item)].value, **_describe(item)}
        for path in paths
        for item in files.read(path)
    ]


def _describe(item: files.Item) -> Row:
    match item:
        case Identity():
            return _describe(PublicKeyFile(item.public, item.kem))
        case PublicKeyFile(identity=owner):
            return {
                "name": owner.name,
                "signature": owner.key.scheme.name,
                "kem": item.kem,
                "fingerprint": owner.fingerprint,
            }
        case Certificate():
            return {
                "name": item.subject,
                "signature": item.algorithm,
                "fingerprint": item.fingerprint,
                "role": item.role.name.lower(),
                "issuer": "itself" if item.is_root else fingerprint(item.issuer_id),
                "serial": item.serial,
                "valid_from": utc(item.not_before_s),
                "valid_to": utc(item.not_after_s),
                "bytes": len(item.to_bytes()),
            }
        case RevocationList():
            return {
                "signature": item.issuer.scheme.name,
                "fingerprint": fingerprint(digest_of(item.issuer)),
                "issued": utc(item.issued_s),
                "revoked": " ".join(map(str, sorted(item.serials))) or "none",
            }
