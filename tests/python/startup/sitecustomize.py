"""Does for the checkout what ebbnet.pth does for an installed package."""

import _ebbnet_hook  # noqa: F401
