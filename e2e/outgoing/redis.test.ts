import { expect } from 'vitest'
import { mockRecord, mockTest } from '../support/outgoing.ts'
import { freePort } from '../support/ports.ts'
import { hasRedis, startRedis } from '../support/redis.ts'
import { fixture } from '../support/sandbox.ts'
import { test } from '../support/test.ts'

const PASSWORD = 'open-sesame'

test.skipIf(!hasRedis)('@redis/client prints the same with the server gone', async ({ box }) => {
  const redis = await startRedis(box, { password: PASSWORD })
  const port = await freePort()
  const app = (...args) => fixture('redis-app.js', `redis://:${PASSWORD}@127.0.0.1:${port}`, ...args)

  const recorded = await mockRecord(box, app(), ['--tcp', `redis:${port}:127.0.0.1:${redis.port}`])
  expect(recorded, recorded.stderr).toMatchObject({ success: true, protocols: ['redis'], appExitCode: 0 })
  for (const line of ['"żółw 3"', '[[1,"1"],[2,"2"],[3,"3"]]', '"extra"', '[0,255,13,10]'])
    expect(recorded.printed).toContain(line)
  expect(recorded.text).not.toMatch(/sesame|AUTH|HELLO/)
  expect(recorded.text).toContain(
    'command: [ GET, greeting ]\n      database: 2\n    response:\n      reply: żółw 2',
  )

  const forwarded = await mockTest(box, recorded.mockFilePath, app('visits'), ['--fallback-on-miss'])
  expect(forwarded).toMatchObject({ success: true, mocksMissed: 2 })
  expect(forwarded.printed).toBe(recorded.printed.replaceAll(/"żółw \d"/g, '"3"'))

  await redis.stop()
  const replayed = await mockTest(box, recorded.mockFilePath, app())
  expect(replayed).toMatchObject({ success: true, mocksMissed: 0, printed: recorded.printed })

  const changed = await mockTest(box, recorded.mockFilePath, app('greetings'))
  expect(changed).toMatchObject({ success: false, code: 1, mocksMissed: 2, appExitCode: 0 })
  expect(changed.printed).toMatch(/"ERR Sluice: The mock has no entry for GET greetings\..*: GET greeting"/)
})
