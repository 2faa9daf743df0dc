"""The keys that seal datagrams, made by libsodium's key exchange from the link's Curve25519 keys."""

from hashlib import blake2b
from typing import NamedTuple, Self

from nacl.bindings import crypto_kx_client_session_keys, crypto_kx_server_session_keys
from nacl.public import PrivateKey
from nacl.secret import SecretBox


class Cipher(NamedTuple):
    """A key for each direction, so that nothing can be reflected to its sender."""

    inward: SecretBox
    outward: SecretBox

    @classmethod
    def agree(cls, dials: bool, *pairs: tuple[PrivateKey, bytes]) -> Self:
        """Each pair is a secret key of ours and a public key of the peer's, who lists its halves in the same order."""
        exchange = crypto_kx_client_session_keys if dials else crypto_kx_server_session_keys
        shares = [exchange(bytes(ours.public_key), bytes(ours), theirs) for ours, theirs in pairs]
        inward, outward = (blake2b(b"".join(parts), digest_size=32).digest() for parts in zip(*shares, strict=True))
        return cls(SecretBox(inward), SecretBox(outward))


class Session(NamedTuple):
    """It is named by the public halves of two keys that were made for it alone."""

    ours: bytes
    theirs: bytes
    cipher: Cipher


class Identity:
    """Our key from its file, and the listed key of the one peer."""

    def __init__(self, secret: bytes, peer: bytes, dials: bool) -> None:
        self._secret, self._peer, self._dials = PrivateKey(secret), peer, dials
        self.cipher = Cipher.agree(dials, (self._secret, peer))

    def session(self, ours: PrivateKey, theirs: bytes) -> Session:
        """The two new keys keep it secret from one who steals a key file later. The other pairs prove who is who."""
        proofs = [(ours, self._peer), (self._secret, theirs)]
        cipher = Cipher.agree(self._dials, (ours, theirs), *(proofs if self._dials else reversed(proofs)))
        return Session(bytes(ours.public_key), theirs, cipher)
