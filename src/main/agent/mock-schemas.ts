// What the tools of `--allow-run` take and give.
import { z } from 'zod'
import { PROTOCOLS } from '../../shared/outgoing/protocols.ts'

/** With the wait for a name, this stays under the minute that many clients give a call. */
export const USUAL_DURATION_S = 45

const count = z.number().int().min(0)
const path = z.string().min(1).max(4096)
const protocols = z.array(z.enum(PROTOCOLS))

const command = z
  .union([z.string(), z.array(z.string())])
  .describe('A list of words, or one line such as "PGPORT=15432 npm test". No shell runs it.')
const tcp = z.union([z.string(), z.array(z.string())]).optional()

const ran = {
  success: z.boolean(),
  appExitCode: z.number().int(),
  message: z.string(),
  warnings: z.array(z.string()),
  untrustedOutput: z.string().describe("The end of the command's stdout and stderr"),
}

export const mockRecord = {
  inputSchema: z.strictObject({
    command,
    path: path.optional().describe("The folder to save in; by default one in Sluice's data folder"),
    duration: z
      .union([z.number(), z.string()])
      .optional()
      .describe(
        `When to stop the command: seconds, or a time such as "2m". By default ${USUAL_DURATION_S} s.`,
      ),
    tcp: tcp.describe(
      'PROTOCOL:LISTEN_PORT:HOST:PORT for each redis, postgres or mysql server, such as "postgres:15432:localhost:5432". The command must connect to 127.0.0.1:LISTEN_PORT.',
    ),
  }),
  outputSchema: z.object({ ...ran, mockFilePath: z.string().nullable(), mockCount: count, protocols }),
}

export const mockTest = {
  inputSchema: z.strictObject({
    command,
    mockFilePath: path.describe('From mock_record or list_mocks'),
    fallBackOnMiss: z.boolean().default(false).describe('Send what has no entry to the real service'),
    tcp: tcp.describe('PROTOCOL:LISTEN_PORT:HOST:PORT, in place of those that the file was recorded with'),
  }),
  outputSchema: z.object({
    ...ran,
    mocksReplayed: count,
    mocksMissed: count,
    misses: z
      .array(
        z.object({
          protocol: z.enum(PROTOCOLS),
          call: z.string(),
          times: count,
          reason: z
            .string()
            .optional()
            .describe('Why its entry could not be used, or it could not be sent on'),
          nearest: z.object({ call: z.string(), line: count, difference: z.string().optional() }).nullable(),
        }),
      )
      .describe('The first that differ, each with the nearest entry of the file'),
  }),
}

export const listMocks = {
  inputSchema: z.strictObject({
    path: path.optional().describe('A folder to look in; by default wherever Sluice has saved mocks'),
  }),
  outputSchema: z.object({
    mocks: z.array(
      z.object({
        mockFilePath: z.string(),
        mockCount: count,
        protocols,
        tcp: z.array(z.string()),
        modifiedAt: z.string().describe('ISO 8601'),
        problem: z.string().nullable().describe('Why it cannot be used'),
      }),
    ),
    total: count.describe('How many files there are, of which the newest are listed'),
  }),
}
