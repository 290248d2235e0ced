package nvrtc

type API = api
