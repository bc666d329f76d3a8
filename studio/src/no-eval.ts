import * as z from 'zod'

// Before any schema is built: Zod would try `new Function`, which the content security policy forbids.
z.config({ jitless: true })
