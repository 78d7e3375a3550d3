-- Cycles through the lines of a file: paths to GET, or bodies to POST to /resolve.

local requests = {}
local position = 0

function init(args)
  for line in io.lines(args[1]) do
    if line:sub(1, 1) == "/" then
      table.insert(requests, wrk.format("GET", line))
    else
      local headers = {["Content-Type"] = "application/json"}
      table.insert(requests, wrk.format("POST", "/resolve", headers, line))
    end
  end
end

function request()
  position = position % #requests + 1
  return requests[position]
end

function done(summary)
  local errors = summary.errors
  local failed = errors.connect + errors.read + errors.write + errors.status + errors.timeout
  print(summary.requests, summary.duration, failed)
end
