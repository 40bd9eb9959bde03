import { caching } from './caching.ts'
import { cancellation } from './cancellation.ts'
import { capabilities } from './capabilities.ts'
import { envelope } from './envelope.ts'
import { checksOf } from './family.ts'
import { http } from './http.ts'
import { lifecycle } from './lifecycle.ts'
import { progress } from './progress.ts'
import { rounds } from './rounds.ts'
import { sessions } from './sessions.ts'
import { shapes } from './shapes.ts'
import { stateless } from './stateless.ts'
import { streams } from './streams.ts'
import { subscriptions } from './subscriptions.ts'
import { toolCalls } from './tool-calls.ts'
import { toolLists } from './tool-lists.ts'

/** The checks of what the specification demands. docs/reference/violations.md lists them. */
export const VIOLATIONS = checksOf([
  envelope,
  lifecycle,
  progress,
  cancellation,
  capabilities,
  shapes,
  toolLists,
  toolCalls,
  stateless,
  caching,
  rounds,
  subscriptions,
  http,
  sessions,
  streams,
])
