# Otherwise every timer takes about a second, however short it is.
history.timerProcessorMaxTimeShift:
  - value: 10ms
# The starts and ends of an operation's children queue for its lock. By default they give up after half a second, and
# then rest for seconds.
history.cacheNonUserContextLockTimeout:
  - value: 10s
# Holdfast's workflow IDs are fixed, and by default one cannot be used again within a second.
history.workflowIdReuseMinimalInterval:
  - value: 0s
frontend.enableServerVersionCheck:
  - value: false
