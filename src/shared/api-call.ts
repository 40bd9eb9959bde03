// How a call of the API is declared. Inputs are checked on arrival; outputs are our own, so they are only typed.
import { z } from 'zod'

export const takes = <Input extends z.ZodType>(input: Input) => ({
  gives: <Output>() => ({ input, output: z.custom<Output>() }),
})

export const nothing = z.object({})
