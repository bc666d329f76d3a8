import { execSync } from 'node:child_process'
import { existsSync } from 'node:fs'

// `npx hdrctl` in a clone has npm prepare the package each time.
if (process.env.npm_command !== 'exec' || !existsSync('dist/studio/index.html'))
  execSync('npm run build', { stdio: 'inherit' })
