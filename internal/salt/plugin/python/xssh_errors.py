"""Stands in for salt.exceptions."""

import json
from typing import Any, Dict


class SaltException(Exception):
    def __init__(self, message: Any = "", *_: Any, **details: Any) -> None:
        super().__init__(str(message))
        self.message = self.strerror = self.error = str(message)
        vars(self).update(details)


class CommandExecutionError(SaltException):
    def __init__(self, message: Any = "", info: Any = None) -> None:
        super().__init__("{}: {}".format(message, json.dumps(info, default=str)) if info else message)
        self.error, self.info = str(message), info
        self.strerror_without_changes = self.strerror


# Each line is a class and those derived from it.
FAMILY_TREE = """
SaltException AuthenticationError AuthorizationError CommandNotFoundError EauthAuthenticationError FileLockError FileserverConfigError
SaltException GitLockError GitRemoteError InvalidKeyError LoaderError MinionError MissingSmb NotImplemented NxosError PkgParseError
SaltException PublishError SaltCacheError SaltClientError SaltClientTimeout SaltCloudException SaltConfigurationError SaltDaemonNotRunning
SaltException SaltDeserializationError SaltMasterError SaltMasterUnresolvableError SaltNoMinionsFound SaltRenderError SaltReqTimeoutError
SaltException SaltRunnerError SaltSyndicMasterError SaltValidationError SaltWheelError TemplateError TimedProcTimeoutError TimeoutError
SaltException TokenAuthenticationError UnsupportedAlgorithm
CommandExecutionError ArgumentValueError CheckError CodePageError InvalidConfigError InvalidEntityError VMwareSaltError
SaltCloudException SaltCloudConfigError SaltCloudExecutionFailure SaltCloudExecutionTimeout SaltCloudNotFound SaltCloudPasswordError
SaltCloudException SaltCloudSystemExit
NxosError NxosCliError NxosClientError NxosRequestNotSupported
VMwareSaltError VMwareApiError VMwareConnectionError VMwareNotFoundError VMwareObjectExistsError VMwareObjectNotFoundError
VMwareSaltError VMwareObjectRetrievalError VMwarePowerOnError VMwareRuntimeError VMwareSystemError VMwareVmCreationError VMwareVmRegisterError
VMwareObjectRetrievalError VMwareMultipleObjectsError
VMwareApiError VMwareFileNotFoundError
"""


def exceptions() -> Dict[str, Any]:
    classes: Dict[str, Any] = {"SaltException": SaltException, "CommandExecutionError": CommandExecutionError}
    for line in FAMILY_TREE.strip().splitlines():
        parent, *children = line.split()
        classes.update({name: type(name, (classes[parent],), {}) for name in children})
    others = {
        "SaltInvocationError": (SaltException, TypeError),
        "MasterExit": (SystemExit,),
        "SaltSystemExit": (SystemExit,),
        "LoggingRuntimeError": (RuntimeError,),
    }
    classes.update({name: type(name, bases, {}) for name, bases in others.items()})
    return dict(classes, get_error_message=lambda error: error.args[0] if error.args else "")
