import { defineConfig } from 'vitest/config';

export default defineConfig({
  test: {
    env: { AWS_EC2_METADATA_DISABLED: 'true' },
  },
});
