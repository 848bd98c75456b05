// Which of a provider's settings a stack can state. The rest say how a service is reached, and are the worker's.

export const AWS_SETTINGS = [
  'region',
  'assume_role',
  'default_tags',
  'ignore_tags',
  'allowed_account_ids',
  'forbidden_account_ids',
];

/** For any other provider there is only the name to go by. */
export const SETTING_OF_WORKER =
  /endpoint|ur[il]|host|addr|server|proxy|token|secret|password|key|credential|profile|cert|insecure|config|exec|auth|file|path|user/i;
